// Selections of people. The "selection" store holds the current lasso and the saved ones, as polygons.
(() => {
  const clientside = (window.dash_clientside ??= {});
  const set = (id, props) => clientside.set_props(id, props);
  const notify = (message) => set("messages", { sendNotifications: [{ action: "show", message }] });
  const UNDO_STEPS = 20;
  const earlier = [];
  let now = { current: null, saved: [] };

  function show(data) {
    now = data;
    set("selection", { data });
    set("undo-selection", { hidden: !earlier.length });
  }

  function change(changes) {
    if (earlier.push(now) > UNDO_STEPS) earlier.shift();
    show({ ...now, ...changes });
  }

  const without = (name) => now.saved.filter((each) => each.name !== name);

  function save() {
    let number = 1;
    while (now.saved.some((each) => each.name === `Selection ${number}`)) number++;
    const name = document.getElementById("selection-name").value.trim() || `Selection ${number}`;
    const listed = new Set([...document.querySelectorAll(".recall")].map((button) => button.value));
    const others = without(name).filter((each) => listed.has(each.name));
    const most = Number(document.getElementById("saved-selections").dataset.most);
    if (others.length >= most) return notify(`A browser keeps ${most} selections. Remove one first.`);
    // Those of another study on this port are kept while there is room.
    const foreign = without(name).filter((each) => !listed.has(each.name));
    change({ saved: [...foreign, ...others, { ...now.current, name }].slice(-most) });
    set("selection-name", { value: "" });
    notify(`Saved. “${name}” is now a column to colour and group by, on every page.`);
  }

  const ACTIONS = {
    "#clear-selection": () => change({ current: null }),
    "#save-selection": save,
    "#undo-selection": () => earlier.length && show(earlier.pop()),
    ".recall": ({ value }) => change({ current: now.saved.find((each) => each.name === value) }),
    ".forget": ({ value }) => change({ saved: without(value) }),
  };

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#saved-selections")) document.getElementById("saved-selections")?.removeAttribute("open");
    for (const [selector, act] of Object.entries(ACTIONS)) {
      const button = target.closest(selector);
      if (button) act(button);
    }
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.id === "selection-name") save();
  });

  Object.assign((clientside.clinal ??= {}), {
    selectionChanged(data) {
      now = { current: data?.current ?? null, saved: Array.isArray(data?.saved) ? data.saved : [] };
    },
    lassoDrawn: (current) => change({ current }),
  });
})();
