"""CmdStan's command lines, console output and files. Checked data go in, arrays come out."""
