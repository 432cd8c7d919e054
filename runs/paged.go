package runs

import "slices"

// pageSize weighs the cost of a clone, which lists the pages, against that of the first write to each page.
const pageSize = 1024

// paged is a list with an item for each message. Its clones share a page until one of them writes to it,
// so a player's checkpoints together take little more memory than one tally. The zero value is empty.
type paged[T any] struct {
	pages []page[T]
}

type page[T any] struct {
	items    []T
	isShared bool
}

// at returns item i, or the zero value if it was never written.
func (p *paged[T]) at(i int) T {
	return itemAt(itemAt(p.pages, i/pageSize).items, i%pageSize)
}

// writable returns item i for changing.
func (p *paged[T]) writable(i int) *T {
	page := growTo(&p.pages, i/pageSize)
	if page.isShared {
		page.items = slices.Clone(page.items)
		page.isShared = false
	}
	if i >= pageSize && page.items == nil {
		page.items = make([]T, pageSize) // only a small run gains by a page that grows
	}
	return growTo(&page.items, i%pageSize)
}

func (p *paged[T]) clone() paged[T] {
	for i := range p.pages {
		p.pages[i].isShared = true
	}
	return paged[T]{pages: slices.Clone(p.pages)}
}
