"""What every layer needs: arguments, messages, threads and files. It imports no other layer."""
