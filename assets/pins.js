// Pinned views, and presenting them: large type, and the arrow keys to step.
(() => {
  const clinal = ((window.dash_clientside ??= {}).clinal ??= {});
  const STEPS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
  const here = () => location.pathname + location.search;
  const pins = () => JSON.parse(localStorage.getItem("clinal-pins") ?? "[]");
  const byId = (id) => document.getElementById(id);
  let slide = null;

  function save(list) {
    localStorage.setItem("clinal-pins", JSON.stringify(list));
    clinal.showPins();
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  clinal.showPins = () => {
    const rows = pins().map(({ url, title }) =>
      element(
        "li",
        {},
        element("a", { href: url }, title),
        element("button", { className: "quiet-button unpin", value: url, ariaLabel: `Unpin ${title}` }, "×"),
      ),
    );
    byId("pins")?.replaceChildren(...rows);
    byId("pin")?.setAttribute("aria-pressed", pins().some(({ url }) => url === here()));
  };

  function present(index) {
    const list = pins();
    slide = index === null ? null : Math.max(0, Math.min(index, list.length - 1));
    document.body.classList.toggle("presenting", slide !== null);
    byId("meeting").open = false;
    const place = list.length ? `${slide + 1} of ${list.length} · ← → · ` : "";
    byId("slide").textContent = slide === null ? "" : `${place}Esc to leave`;
    clinal.applyScheme();
    if (list[slide] && list[slide].url !== here()) clinal.go(list[slide].url);
  }

  function togglePin() {
    const others = pins().filter(({ url }) => url !== here());
    const names = [".heading h1", ".card h2"].map((part) => document.querySelector(part)?.textContent);
    save(others.length < pins().length ? others : [...others, { url: here(), title: names.join(": ") }]);
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.id === "pin") togglePin();
    else if (button?.id === "present") present(0);
    else if (button?.matches(".unpin")) save(pins().filter(({ url }) => url !== button.value));
    else if (button?.id === "save-report") {
      clinal.notify("Building the report. It shows no individual.");
      dash_clientside.set_props("report-request", { data: { views: pins().map(({ url }) => url), at: Date.now() } });
    } else if (!target.closest("#meeting") && byId("meeting")) byId("meeting").open = false;
  });

  document.addEventListener("keydown", (event) => {
    if (slide === null || event.target.closest("input, textarea, .ag-root")) return;
    if (event.key === "Escape") present(null);
    else if (event.key in STEPS) {
      event.preventDefault();
      present(slide + STEPS[event.key]);
    }
  });
})();
