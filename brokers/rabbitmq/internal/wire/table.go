package wire

import (
	"slices"
	"time"
)

// Table is a field table. Its values stay encoded, so one that nobody asks for passes through unchanged.
type Table []Entry

// Entry is a name and a value.
type Entry struct {
	Name  string
	kind  byte
	value []byte // without its length
}

// fixedSizes are the kinds of value that have no length in front, in RabbitMQ's dialect.
var fixedSizes = map[byte]uint32{
	'V': 0, 't': 1, 'b': 1, 'B': 1, 's': 2, 'u': 2, 'I': 4, 'i': 4, 'f': 4, 'D': 5, 'l': 8, 'L': 8, 'd': 8, 'T': 8,
}

// Text is an entry that holds a string.
func Text(name, text string) Entry { return Entry{name, 'S', []byte(text)} }

// Number is an entry that holds a 64-bit integer.
func Number(name string, n int) Entry { return Entry{name, 'l', Fields(nil).LongLong(uint64(n))} }

// True is an entry that holds true.
func True(name string) Entry { return Entry{name, 't', []byte{1}} }

// Time is an entry that holds a timestamp.
func Time(name string, t time.Time) Entry {
	return Entry{name, 'T', Fields(nil).LongLong(uint64(t.Unix()))}
}

// Nested is an entry that holds a table.
func Nested(name string, table Table) Entry { return Entry{name, 'F', table.encode()} }

// Array is an entry that holds the values of items.
func Array(name string, items ...Entry) Entry {
	var values Fields
	for _, item := range items {
		values = item.appendValue(values)
	}
	return Entry{name, 'A', values}
}

// Text returns the value if it is a string.
func (e Entry) Text() (string, bool) { return string(e.value), e.kind == 'S' }

// Number returns the value if it is an integer of any width.
func (e Entry) Number() (int64, bool) {
	switch n, spare := unsigned(e.value), 64-8*len(e.value); e.kind {
	case 'B', 'u', 'i':
		return int64(n), true
	case 'b', 's', 'I', 'l', 'L':
		return int64(n<<spare) >> spare, true
	}
	return 0, false
}

// Time returns the value if it is a timestamp.
func (e Entry) Time() (time.Time, bool) {
	if e.kind != 'T' {
		return time.Time{}, false
	}
	return time.Unix(int64(unsigned(e.value)), 0), true
}

// Tables returns the value if it is an array of tables.
func (e Entry) Tables() (tables []Table) {
	for items := (Decoder{rest: e.value}); e.kind == 'A' && items.Octet() == 'F'; {
		tables = append(tables, items.Table())
	}
	return tables
}

// With returns a copy of the table in which entries replace any of the same name.
func (t Table) With(entries ...Entry) Table {
	kept := slices.DeleteFunc(slices.Clone(t), func(old Entry) bool {
		return slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == old.Name })
	})
	return append(kept, entries...)
}

func (t Table) encode() (f Fields) {
	for _, e := range t {
		f = e.appendValue(f.ShortString(e.Name))
	}
	return f
}

func (e Entry) appendValue(f Fields) Fields {
	if _, fixed := fixedSizes[e.kind]; fixed {
		return append(f.Octet(e.kind), e.value...)
	}
	return f.Octet(e.kind).LongString(string(e.value))
}

// Table appends a field table.
func (f Fields) Table(t Table) Fields { return f.LongString(string(t.encode())) }

// Table reads a field table.
func (d *Decoder) Table() (table Table) {
	entries := Decoder{rest: d.take(d.Long())}
	for len(entries.rest) > 0 {
		e := Entry{Name: entries.ShortString(), kind: entries.Octet()}
		size, fixed := fixedSizes[e.kind]
		switch {
		case fixed:
			e.value = entries.take(size)
		case slices.Contains([]byte("SxAF"), e.kind):
			e.value = entries.take(entries.Long())
		default:
			entries.fail("%q has a value of the unknown type %#x", e.Name, e.kind)
		}
		table = append(table, e)
	}
	if entries.err != nil {
		d.rest, d.err = nil, entries.err
		return nil
	}
	return table
}
