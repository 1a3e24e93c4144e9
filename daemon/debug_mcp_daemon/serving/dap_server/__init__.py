"""The host as a debug adapter, through which an editor shows and drives one of its sessions."""
