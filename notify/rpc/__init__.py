"""The gRPC door. Only `notify grpc` imports its modules, which need the `grpc` extra."""
