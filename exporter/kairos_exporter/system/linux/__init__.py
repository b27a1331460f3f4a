"""Linux: /proc, CPU clocks, sock_diag and cgroups."""
