"""What Notify itself says to recipients, in their languages. The console has its own catalogue."""
