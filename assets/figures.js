// What users do to figures and tables: clicks, lassos and downloads.
(() => {
  const clientside = (window.dash_clientside ??= {});

  // An outline's keys name its subplot's axes: x and y, x2 and y2...
  function outlineOf({ lassoPoints, range }) {
    const outline = lassoPoints ?? range;
    if (!outline) return {};
    const number = Object.keys(outline)[0].slice(1);
    const [xs, ys] = [outline[`x${number}`], outline[`y${number}`]];
    const corners = lassoPoints ? xs.map((_, i) => [i, i]) : [[0, 0], [1, 0], [1, 1], [0, 1]];
    return { polygon: corners.map(([i, j]) => [xs[i], ys[j]]), panel: (number || 1) - 1 };
  }

  // Cards of one tab share their work, which stops only once none of them waits for it.
  document.addEventListener("click", ({ target, isTrusted }) => {
    const pressed = target.closest(".waiting button");
    if (!pressed) return;
    // Otherwise the next poll could overtake the cancellation, and ask for the work again.
    clientside.set_props({ part: "poll", card: JSON.parse(pressed.id).card }, { max_intervals: 0 });
    if (!isTrusted) return;
    for (const other of document.querySelectorAll(".card.loading .waiting button")) if (other !== pressed) other.click();
  });

  let zoomedOutAt = 0;

  function rangeOf(change) {
    if (change["xaxis.autorange"]) return null;
    return "xaxis.range[0]" in change ? [change["xaxis.range[0]"], change["xaxis.range[1]"]] : change["xaxis.range"];
  }

  const GESTURES = {
    selectedData: outlineOf,
    clickData: (value) => ({ point: value.points[0]?.customdata }),
    cellClicked: (value) => ({ point: value.rowId }),
    relayoutData: (value) => ({ range: rangeOf(value) }),
  };

  Object.assign((clientside.clinal ??= {}), {
    // Only the outline goes to the server: it tests everyone, drawn or not, and the request stays tiny.
    gesture() {
      const { triggered, triggered_id: source } = clientside.callback_context;
      const gestures = triggered
        .filter(({ value }) => value)
        .map(({ prop_id: property, value }) => GESTURES[property.split(".").at(-1)](value))
        .filter((gesture) => Object.values(gesture)[0] !== undefined);
      // A double-click to zoom out starts with a click, which must not open the point beneath it.
      const gesture = gestures.find((each) => "range" in each) ?? gestures[0];
      if (gesture?.range === null) zoomedOutAt = Date.now();
      if (!gesture || ("point" in gesture && Date.now() - zoomedOutAt < 300)) return;
      clientside.set_props({ part: "gesture", card: source.card }, { data: { ...gesture, at: Date.now() } });
    },

    copyCommand() {
      const [path, card] = clientside.callback_context.triggered_id.card.split("#");
      const command = `clinal numbers STUDY --view '${path}${location.search.replaceAll("'", "%27")}' --card ${card}`;
      navigator.clipboard?.writeText(command).catch(() => {});
      clientside.clinal.notify(`${command} prints these numbers. Put your folder for STUDY, or nothing for the demo.`);
    },

    async saveImage() {
      const { part: format, card } = clientside.callback_context.triggered_id;
      const plot = document.getElementById(JSON.stringify({ card, part: "graph" })).querySelector(".js-plotly-plot");
      // WebGL traces would export as a bitmap.
      const data = plot.data.map((trace) => (trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace));
      await Plotly.downloadImage(
        { data, layout: plot.layout },
        {
          format,
          width: plot.clientWidth,
          height: plot.clientHeight,
          scale: format === "png" ? 3 : 1,
          filename: `clinal-${card.split("#")[1]}`,
        },
      );
    },
  });
})();
