from core.api.views import ApiView, operation
from core.errors import BusinessError
from core.vocabulary import Scope
from notify.manifests.actions import apply_configuration, read_configuration
from notify.manifests.schemas import ApplyQuery, ExportQuery, Manifest, ManifestOut, Plan


class Configuration(ApiView):
    @operation(Scope.READ, raises=[BusinessError])
    def get(self, query: ExportQuery) -> ManifestOut:
        """Export the app's configuration as a manifest. It holds no secret."""
        return read_configuration(self.app, query.skip)

    @operation(Scope.MANAGE, raises=[BusinessError])
    def post(self, body: Manifest, query: ApplyQuery) -> Plan:
        """Apply a manifest: all of it, or none. Nothing is deleted.

        It grants no Kafka topic, and expands no `${NAME}`. A 400 lists every mistake.
        """
        return apply_configuration(self.app, body, dry_run=query.dry_run)
