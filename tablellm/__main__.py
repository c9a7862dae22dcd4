from tablellm.cli.main import main

raise SystemExit(main())
