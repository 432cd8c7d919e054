// Package screen defines what a screen is, and holds what all screens have in common.
//
// A screen draws itself and handles keys. It does not know the other screens, and does not block. To
// open another screen or to do I/O, it returns a Request, which the root model in package tui carries out:
//
//	key ──▶ root model ──▶ Screen.HandleKey
//	            ▲                 │
//	            └──── Request ────┘
//
// The methods of a screen, and the callbacks in its requests, all run on Bubble Tea's event loop, so a
// screen needs no locks. Only a Task runs on another goroutine.
//
// To add a screen, implement Screen in a new package beside this one, add a request that opens it to
// navigation.go, and handle that request in package tui.
package screen

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/tui/internal/draw"
)

// Screen fills the terminal, apart from the key bar in the last row.
type Screen interface {
	// View draws the screen. At MinSize and above, the result must not be larger than size, unless an
	// error message alone makes it so. At a smaller size, View must only not panic. The root model cuts off
	// whatever does not fit.
	View(size draw.Size) draw.Block
	// Keys returns the keys that work at present, the most important first. The key bar and the help
	// are made from them. The root model adds the keys for help and quit.
	Keys() []Key
	// HandleKey reacts to a key. It returns a request for the root model, or nil.
	HandleKey(msg tea.KeyPressMsg) Request
}

// MinSize is the smallest size at which a screen must fit by itself: a terminal of 60x20 less the key bar.
var MinSize = draw.Size{Width: 60, Height: 19}

// Animated is a screen that can change without a key being pressed.
type Animated interface {
	// Animating reports whether the screen needs ticks. While it is false no timer runs, so that an idle
	// screen uses no CPU and writes nothing to the terminal.
	Animating() bool
	// Tick is called once per frame while Animating is true, with the time since the frame before.
	Tick(elapsed time.Duration)
}

// TextEntry is a screen on which the user sometimes types text.
type TextEntry interface {
	// ActiveInput returns the field that is being edited, or nil. While there is one, it receives pasted
	// text, and "?" and "q" go to the screen like any other letter.
	ActiveInput() *Input
}

// Glossary is a screen that explains its words or symbols in the help, below its keys.
type Glossary interface {
	Terms() []Term
}

// Term is a word or a symbol on a screen, and what it means.
type Term struct {
	Word    string
	Meaning string
}

// Steady is an Animated screen that can tell when only its counts are changing. It then gets fewer ticks.
type Steady interface {
	IsSteady() bool
}
