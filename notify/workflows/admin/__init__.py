from notify.workflows.admin import runs, workflows

__all__ = ["runs", "workflows"]
