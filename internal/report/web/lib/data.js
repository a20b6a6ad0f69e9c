// The report's data: an index that is read at once, and packs of sections that are read on demand.

/** Returns the text of one of the page's blocks of gzip in base 64. */
function unpack(id) {
  const binary = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/** Returns the report. Entries are numbers, which index its columns. */
async function loadReport() {
  const { columns, texts, packs, inputs, title, version } = JSON.parse(await unpack("index"));
  const mostPacks = 16;
  const unpacked = new Map();

  async function sections(entry) {
    const pack = packs.findLastIndex((first) => first <= entry);
    if (!unpacked.has(pack)) {
      if (unpacked.size === mostPacks) unpacked.delete(unpacked.keys().next().value);
      unpacked.set(pack, unpack(`pack-${pack}`).then((text) => text.split("\n")));
    }
    return JSON.parse((await unpacked.get(pack))[entry - packs[pack]]);
  }

  return {
    title, version, inputs, columns, texts, sections,
    name: (entry) => texts[columns.name[entry]],
    device: (entry) => texts[columns.device[entry]],
    message: (entry) => texts[columns.message[entry]],

    /** Returns the entries whose kind and status pass a test. */
    where(test) {
      const entries = [];
      columns.kind.forEach((kind, entry) => test(kind, columns.status[entry]) && entries.push(entry));
      return entries;
    },
  };
}

/** Returns a test for texts that hold each word of a query, but none that it gives after a dash. */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter((word) => word !== "" && word !== "-");
  return (text) => {
    const lower = words.length > 0 && text.toLowerCase();
    return words.every((word) => (word[0] === "-" ? !lower.includes(word.slice(1)) : lower.includes(word)));
  };
}
