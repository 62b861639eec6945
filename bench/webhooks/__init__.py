"""What the delivery, fairness and chaos benchmarks share: a receiver, and apps that send to it."""
