"""Documents as word ids, and what is read off them."""
