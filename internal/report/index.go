package report

// An index is all that the page needs before it shows any entry's sections.
type index struct {
	Title   string  `json:"title"`
	Version string  `json:"version"`
	Inputs  []Input `json:"inputs"`
	// Packs holds the first entry of each.
	Packs []int `json:"packs"`
	// Texts holds each name and message once.
	Texts []string `json:"texts"`
	// Columns has a value for each entry in each list. Such lists compress and load far better than records.
	Columns struct {
		Kind    []int    `json:"kind"`
		Status  []int    `json:"status"`
		Name    []int    `json:"name"`
		Device  []int    `json:"device"`
		Message []int    `json:"message"`
		Input   []int    `json:"input"`
		Runs    []uint64 `json:"runs"`
		Hits    []uint64 `json:"hits"`
		Seen    []int    `json:"seen"`
		Allowed []int    `json:"allowed"`
	} `json:"columns"`
}

func (r *Report) index(packs []*pack, devices []string) *index {
	x, places := &index{Title: r.Title, Version: r.Version, Inputs: r.inputs}, map[string]int{}
	place := func(text string) int {
		at, known := places[text]
		if !known {
			at = len(x.Texts)
			places[text], x.Texts = at, append(x.Texts, text)
		}
		return at
	}
	for _, p := range packs {
		x.Packs = append(x.Packs, p.first)
	}
	c := &x.Columns
	for i, e := range r.entries {
		c.Kind, c.Status, c.Input = append(c.Kind, int(e.Kind)), append(c.Status, int(e.Status)), append(c.Input, e.input)
		c.Name, c.Device, c.Message = append(c.Name, place(e.Name)), append(c.Device, place(devices[i])), append(c.Message, place(e.Message))
		c.Runs, c.Hits = append(c.Runs, e.Runs), append(c.Hits, e.Hits)
		c.Seen, c.Allowed = append(c.Seen, e.Seen), append(c.Allowed, e.Allowed)
	}
	return x
}
