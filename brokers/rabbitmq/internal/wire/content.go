package wire

// The bits that say which of the first three properties are present.
const (
	hasContentType     = 1 << 15
	hasContentEncoding = 1 << 14
	hasHeaders         = 1 << 13
)

// ContentHeader comes between a method that carries a message and the message's
// body. Only the headers are decoded; the other properties pass through.
type ContentHeader struct {
	BodySize uint64
	Headers  Table

	present       uint16
	before, after []byte // the properties on either side of the headers
}

// ReadContentHeader reads the payload of a header frame.
func ReadContentHeader(payload []byte) (ContentHeader, error) {
	d := Decoder{rest: payload}
	d.Long() // the class, and a weight that is always 0
	h := ContentHeader{BodySize: d.LongLong(), present: d.Short()}
	for _, property := range []uint16{hasContentType, hasContentEncoding} {
		if h.present&property != 0 {
			h.before = Fields(h.before).ShortString(d.ShortString())
		}
	}
	if h.present&hasHeaders != 0 {
		h.Headers = d.Table()
	}
	h.after = d.rest
	return h, d.Err()
}

// Payload returns the payload of a header frame.
func (h ContentHeader) Payload() []byte {
	if len(h.Headers) > 0 {
		h.present |= hasHeaders
	}
	f := append(Fields(nil).Long(basicClass).LongLong(h.BodySize).Short(h.present), h.before...)
	if h.present&hasHeaders != 0 {
		f = f.Table(h.Headers)
	}
	return append(f, h.after...)
}

// MessageID is empty if the message has none.
func (h ContentHeader) MessageID() string {
	const deliveryMode, priority, messageID = 1 << 12, 1 << 11, 1 << 7
	if h.present&messageID == 0 {
		return ""
	}
	d := Decoder{rest: h.after}
	for property := uint16(deliveryMode); property > messageID; property >>= 1 {
		switch {
		case h.present&property == 0:
		case property >= priority:
			d.Octet()
		default:
			d.ShortString()
		}
	}
	return d.ShortString()
}
