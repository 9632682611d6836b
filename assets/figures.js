// What users do to figures and tables: clicks, lassos and downloads.
(() => {
  const clientside = (window.dash_clientside ??= {});

  function polygonOf({ lassoPoints, range }) {
    if (lassoPoints) return lassoPoints.x.map((x, i) => [x, lassoPoints.y[i]]);
    return range && [[0, 0], [1, 0], [1, 1], [0, 1]].map(([i, j]) => [range.x[i], range.y[j]]);
  }

  function rangeOf(change) {
    if (change["xaxis.autorange"]) return null;
    return "xaxis.range[0]" in change ? [change["xaxis.range[0]"], change["xaxis.range[1]"]] : change["xaxis.range"];
  }

  const GESTURES = {
    selectedData: (value) => ({ polygon: polygonOf(value) }),
    clickData: (value) => ({ point: value.points[0]?.customdata }),
    cellClicked: (value) => ({ point: value.rowId }),
    relayoutData: (value) => ({ range: rangeOf(value) }),
  };

  Object.assign((clientside.clinal ??= {}), {
    // Only the outline goes to the server: it tests everyone, drawn or not, and the request stays tiny.
    gesture() {
      const { triggered, triggered_id: source } = clientside.callback_context;
      const { prop_id: property, value } = triggered[0] ?? {};
      if (!value) return;
      const gesture = GESTURES[property.split(".").at(-1)](value);
      if (Object.values(gesture)[0] === undefined) return;
      clientside.set_props({ part: "gesture", card: source.card }, { data: { ...gesture, at: Date.now() } });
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
