//go:build integration && !windows

package cart

import "testing"

func TestTagged(t *testing.T) { t.Error("only with its tag") }
