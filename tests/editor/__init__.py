"""As a package, so that pytest closes the shared editor when these tests are over."""
