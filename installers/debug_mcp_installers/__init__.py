"""Registers the bridge with agent clients and editors.

`clients` is the table of what each client expects. `registrations` is the API: `survey`,
`install`, `repair` and `uninstall`.
"""
