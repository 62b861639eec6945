from bench.delivery.measures import run

__all__ = ["run"]
