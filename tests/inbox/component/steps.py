"""What a person does and sees in the component."""


def titles(page):
    return page.locator(".message .open")


def use_tool(page, title, tool):
    with saving(page):
        tool_of(page, title, tool).click()


def tool_of(page, title, tool):
    row = page.get_by_role("listitem").filter(has_text=title)
    row.hover()
    return row.get_by_role("button", name=tool)


def saving(page):
    """Waits for the answer to a change that the person made."""
    return page.expect_response(
        lambda response: (
            response.request.method in ("POST", "PUT", "DELETE") and "seen-all" not in response.url
        )
    )


def heard(page, name):
    return [detail for each, detail in page.evaluate("heard") if each == name]


def set_hidden(page, hidden):
    """Headless Chromium never hides a tab by itself."""
    page.evaluate(
        """(hidden) => {
          const state = { hidden, visibilityState: hidden ? "hidden" : "visible" };
          for (const [name, value] of Object.entries(state))
            Object.defineProperty(document, name, { value, configurable: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )
