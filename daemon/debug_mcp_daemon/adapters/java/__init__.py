"""Java and Kotlin, through a DAP server of our own on the JDK's debug interface (`server/`)."""
