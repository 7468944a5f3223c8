// Packs the pictures of a dropped or chosen folder into one upload (ui/dropped_folder.py).
(() => {
  const { oa } = window;
  const isHidden = (name) => name.startsWith(".") || name === "__MACOSX";

  oa.isPicture = (name) => {
    const { suffixes } = JSON.parse(document.getElementById("open-folder").dataset.argument);
    return suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
  };

  /** Each file in or under a source, with the parts of its path. */
  async function filesIn(source, above, signal) {
    signal.throwIfAborted();
    if (source instanceof File) return [[(source.webkitRelativePath || source.name).split("/"), source]];
    const path = [...above, source.name];
    if (above.length && isHidden(source.name)) return [];
    if (source.isFile) return [[path, await new Promise((...then) => source.file(...then))]];
    const [reader, entries] = [source.createReader(), []];
    // Each call gives only some of them.
    for (let some; (some = await new Promise((...then) => reader.readEntries(...then))).length; ) entries.push(...some);
    return (await Promise.all(entries.map((entry) => filesIn(entry, path, signal)))).flat();
  }

  /** Gives the `file` to send, whose parts stay on disk until then, and perhaps a `remark`. */
  oa.packFolder = async (sources, signal) => {
    const found = (await Promise.all(sources.map((source) => filesIn(source, [], signal)))).flat();
    const roots = new Set(found.map(([path]) => path[0]));
    const name = roots.size > 1 ? "pictures" : ([...roots][0] ?? sources[0].name);
    const files = found
      .map(([path, file]) => [roots.size === 1 && path.length > 1 ? path.slice(1) : path, file])
      .filter(([path]) => !path.some(isHidden));
    const pictures = files.filter(([, file]) => oa.isPicture(file.name));
    if (!pictures.length) throw new Error(`${name} holds no pictures. To open a table, drop its file.`);
    const list = JSON.stringify(pictures.map(([path, file]) => [path.join("/").toWellFormed(), file.size]));
    const others = files.length - pictures.length;
    const counted = others === 1 ? "1 file" : `${others.toLocaleString("en")} files`;
    const remark = others ? `Passed over ${counted} not named as a picture.` : null;
    return { file: new File([list, "\n", ...pictures.map(([, file]) => file)], name), remark };
  };
})();
