package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"ackscope/runs"
)

// Format is a way of writing tables.
type Format struct {
	Name  string
	Write func(io.Writer, []Table) error
}

// Formats lists them, plain text first.
func Formats() []Format {
	return []Format{{"text", WriteText}, {"markdown", writeMarkdown}, {"csv", writeCSV}, {"json", writeJSON}}
}

// standInNote goes under any tables that hold a stand-in's results.
const standInNote = "A stand-in is a model of a broker: good for teaching, never evidence about the broker."

func hasStandIn(tables []Table) bool {
	return slices.ContainsFunc(tables, func(t Table) bool {
		return slices.ContainsFunc(t.Rows, func(row []string) bool { return slices.Contains(row, string(runs.StandIn)) })
	})
}

func (t Table) heading() string {
	if t.Title == "" {
		return t.Name
	}
	return t.Name + ": " + t.Title
}

// writeSections writes each table with a blank line between, and then the note.
func writeSections(w io.Writer, tables []Table, section func(Table) string) error {
	sections := mapped(tables, section)
	if hasStandIn(tables) {
		sections = append(sections, standInNote+"\n")
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

var trailingBlanks = regexp.MustCompile(`(?m) +$`)

// WriteText writes tables with their columns aligned.
func WriteText(w io.Writer, tables []Table) error {
	return writeSections(w, tables, func(t Table) string {
		var text bytes.Buffer
		fmt.Fprintln(&text, Printable(t.heading()))
		aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, row := range slices.Concat([][]string{t.Columns}, t.Rows) {
			fmt.Fprintln(aligned, "  "+strings.Join(mapped(row, Printable), "\t"))
		}
		_ = aligned.Flush() // into memory
		return trailingBlanks.ReplaceAllString(text.String(), "")
	})
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#]")

func writeMarkdown(w io.Writer, tables []Table) error {
	escape := func(text string) string { return markup.ReplaceAllString(Printable(text), `\$0`) }
	line := func(cells []string) string { return "| " + strings.Join(mapped(cells, escape), " | ") + " |\n" }
	return writeSections(w, tables, func(t Table) string {
		return "### " + escape(t.heading()) + "\n\n" + line(t.Columns) + strings.Repeat("|---", len(t.Columns)) + "|\n" + strings.Join(mapped(t.Rows, line), "")
	})
}

// writeCSV makes one rectangle of all the tables, with the table's name in the first column.
func writeCSV(w io.Writer, tables []Table) error {
	columns := []string{"table"}
	for _, t := range tables {
		for _, name := range t.Columns {
			if !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
		}
	}
	records := [][]string{mapped(columns, inert)}
	for _, t := range tables {
		for _, row := range t.Rows {
			record := make([]string, len(columns))
			for i, cell := range row {
				record[slices.Index(columns, t.Columns[i])] = cell
			}
			record[0] = t.Name
			records = append(records, mapped(record, inert))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// inert keeps a spreadsheet from taking a cell for a formula.
func inert(cell string) string {
	cell = strings.TrimSpace(Printable(cell))
	if _, err := strconv.Atoi(cell); err != nil && strings.IndexAny(cell, "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}

func writeJSON(w io.Writer, tables []Table) error {
	type row map[string]runs.KnobValue // whole numbers and booleans keep their JSON type
	type table struct {
		Name    string   `json:"name"`
		Title   string   `json:"title"`
		Columns []string `json:"columns"`
		Rows    []row    `json:"rows"`
	}
	var document struct {
		Tables []table `json:"tables"`
	}
	for _, t := range tables {
		converted := table{Name: t.Name, Title: t.Title, Columns: t.Columns}
		for _, cells := range t.Rows {
			r := row{}
			for i, cell := range cells {
				if cell != "" {
					r[t.Columns[i]] = runs.KnobValue(cell)
				}
			}
			converted.Rows = append(converted.Rows, r)
		}
		document.Tables = append(document.Tables, converted)
	}
	return json.NewEncoder(w).Encode(document)
}
