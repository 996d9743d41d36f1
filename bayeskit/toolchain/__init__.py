"""Find or install CmdStan, build programs with it, and cache the builds."""
