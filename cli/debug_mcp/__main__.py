from debug_mcp.main import main

raise SystemExit(main())
