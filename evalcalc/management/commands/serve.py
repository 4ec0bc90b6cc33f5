import os
import shlex
import socket
import struct
import sys
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandParser

from evalcalc import database, server
from evalcalc.environment import exit_with_error


class Command(BaseCommand):
    help = "Migrate the database and start the server."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")

    def handle(self, host: str, port: int, **options: Any) -> None:
        listener = create_listener(host, port)
        application = server.load_application()
        print(build_startup_message(*listener.getsockname()[:2]), flush=True)
        server.GunicornServer(application, listener).run()


def create_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        exit_with_error(
            f"cannot listen on {host} port {port}. Try another --host or --port.\n{error}"
        )
    if not settings.ORIGIN and not ip_address(listener.getsockname()[0]).is_loopback:
        exit_with_error(
            "to share the server, set EVALCALC_URL to the address that teammates will type, "
            f"such as EVALCALC_URL=http://{socket.gethostname()}:{port}"
        )
    # Accepted sockets inherit the timeouts, so that a stalled upload releases its thread.
    timeout = struct.pack("ll", settings.SOCKET_TIMEOUT_SECONDS, 0)
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, timeout)
    return listener


def build_startup_message(host: str, port: int) -> str:
    origin = settings.ORIGIN or f"http://{f'[{host}]' if ':' in host else host}:{port}"
    lines = [
        f"evalcalc is at {origin}/",
        f"Its data directory is {settings.DATA_DIR}",
        f"It uses {database.describe_database()}",
    ]
    if settings.ORIGIN and not settings.PROXIES and ip_address(host).is_loopback:
        lines.append("Only this machine can connect. To let others in, add --host 0.0.0.0")
    if not User.objects.filter(is_superuser=True).exists():
        lines.append(f"To create the first admin, run: {build_command_prefix()} createsuperuser")
    return "\n".join(lines)


def build_command_prefix() -> str:
    """Return this program's command line, with the variables that select the same database."""
    interpreter = [sys.executable] if sys.argv[0].endswith(".py") else []
    command = shlex.join([*interpreter, sys.argv[0]])
    if env_file := os.environ.get("EVALCALC_ENV_FILE"):
        return f"EVALCALC_ENV_FILE={shlex.quote(env_file)} {command}"
    if os.environ.get("EVALCALC_DATA_DIR"):
        command = f"EVALCALC_DATA_DIR={shlex.quote(str(settings.DATA_DIR))} {command}"
    return f"DATABASE_URL=... {command}" if os.environ.get("DATABASE_URL") else command
