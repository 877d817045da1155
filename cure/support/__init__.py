"""What any program needs: checks, threads, progress and safe writing."""
