"""Serving the console until it is interrupted."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from nicegui import app as nicegui_app
from nicegui import ui

from giveway.console.address import Address
from giveway.console.editor.draft import Draft
from giveway.console.open_runs import OpenRuns
from giveway.console.web.access import AccessControl
from giveway.console.web.page import Page
from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.errors import GivewayError

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M2 3h12L8 14z" '
    'fill="#fff" stroke="#c1121f" stroke-width="2.5" stroke-linejoin="round"/></svg>'
)


def serve(
    open_runs: OpenRuns, address: Address, draft: Draft, until: Callable[[], object] | None = None
) -> None:
    """Serve the console until Ctrl-C, or until `until` returns. A process can do so once.

    Each browser tab's editor begins with a copy of `draft`.
    """
    app = FastAPI(openapi_url=None)

    @app.post(f"{address.prefix}/stop/{{run_index}}")
    def stop(run_index: int) -> dict[str, str]:
        try:
            stopped = open_runs.stop(run_index, "Pressed in the console")
        except GivewayError as error:
            return {"failure": str(error)}
        return {
            "message": f"Stopped {'; '.join(stopped)}." if stopped else "No robots are running."
        }

    @ui.page("/")
    async def console() -> None:
        ui.add_css(TEMPLATES.asset("shared.css") + TEMPLATES.asset("console.css"))
        ui.add_head_html(f"<script>{TEMPLATES.asset('stop.js')}</script>")
        state, client = PageState(open_runs, draft.copy()), ui.context.client
        page = Page(state)
        await client.connected(timeout=60)
        state.draft = _draft_of_tab(client.tab_id, state.draft)
        await page.refresh_until_closed()

    ui.run_with(
        app,
        mount_path=address.prefix,
        title="giveway",
        favicon=_ICON,
        language="en-US",
        tailwind=False,
        binding_refresh_interval=None,
        reconnect_timeout=15,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    gate = AccessControl(app, address.host, address.prefix, address.token, address.one_time_token)
    options = {"log_level": "error", "proxy_headers": False, "ws_per_message_deflate": False}
    server = uvicorn.Server(uvicorn.Config(gate, timeout_graceful_shutdown=2, **options))  # type: ignore[arg-type]

    def exit_when_told() -> None:
        if until:
            until()
            server.should_exit = True

    threading.Thread(target=exit_when_told, daemon=True).start()
    with suppress(KeyboardInterrupt):
        asyncio.run(server.serve([address.listener]))


def _draft_of_tab(tab_id: str | None, first: Draft) -> Draft:
    """Return this browser tab's own draft. It outlasts a reload, and a duplicate gets a copy."""
    storage = nicegui_app.storage.tab
    owner, draft = storage.get("draft", (tab_id, first))
    own: Draft = draft if owner == tab_id else draft.copy()
    storage["draft"] = tab_id, own
    return own
