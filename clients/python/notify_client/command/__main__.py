import sys

from notify_client.command.program import main

sys.exit(main())
