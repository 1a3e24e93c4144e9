"""C, C++ and Rust, under lldb-dap or GDB."""
