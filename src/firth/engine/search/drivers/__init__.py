"""What the plans share: the two ways to run one on threads, and the forms that rows take."""
