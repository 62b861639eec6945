"""Runs in the peer's own environment: does the job in its argument, and prints the seconds."""

import json
import logging
import sys
import time

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from psycopg.conninfo import conninfo_to_dict

job = json.loads(sys.argv[1])
database = conninfo_to_dict(job["database_url"])
settings.configure(
    INSTALLED_APPS=["post_office"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": "post_office",
            **{name.upper(): database[name] for name in ("user", "password", "host", "port")},
        }
    },
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
    EMAIL_HOST="127.0.0.1",
    EMAIL_PORT=job["smtp_port"],
    # Its advice for volume: one large batch, and no log row for a mail that went.
    POST_OFFICE={"BATCH_SIZE": job["count"], "THREADS_PER_PROCESS": job["threads"], "LOG_LEVEL": 0},
)
django.setup()


def main() -> None:
    from post_office import mail
    from post_office.models import EmailTemplate

    logging.disable(logging.INFO)
    call_command("migrate", verbosity=0)
    call_command("flush", interactive=False)
    content = job["content"]
    template = EmailTemplate.objects.create(
        name="offer",
        subject=content["title"],
        content=content["body"],
        html_content=content["html"],
    )

    started = time.perf_counter()
    mail.send_many(
        [
            {
                "sender": job["sender"],
                "recipients": [f"user{n}@example.com"],
                "template": template,
                "context": {"recipient": {"name": f"user{n}"}},
                "render_on_delivery": job["render_on_delivery"],
            }
            for n in range(job["count"])
        ]
    )
    mail.send_queued(job["processes"])
    print(time.perf_counter() - started)
    connection.close()


main()
