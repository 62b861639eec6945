"""Shows an operator how the installation is doing: metrics, alerts, `status` and `doctor`."""
