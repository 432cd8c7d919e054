package wire

// The bits of a content header's flags that say which properties are present, in the order of those properties.
// The later ones, from the user id on, are never read.
const (
	flagContentType     = 1 << 15
	flagContentEncoding = 1 << 14
	flagHeaders         = 1 << 13
	flagDeliveryMode    = 1 << 12
	flagPriority        = 1 << 11
	flagCorrelationID   = 1 << 10
	flagReplyTo         = 1 << 9
	flagExpiration      = 1 << 8
	flagMessageID       = 1 << 7
	flagTimestamp       = 1 << 6
	flagType            = 1 << 5
)

// ContentHeader is the AMQP 0-9-1 frame that comes between basic.publish or basic.deliver and the message's body.
// It has the message's properties. One of them is the table of headers, which the stand-in adds its counters to.
// The others stay encoded, and pass through unchanged.
type ContentHeader struct {
	BodySize uint64
	Headers  Table

	flags  uint16
	before []byte // the encoded properties that come before the headers
	after  []byte // and those that come after
}

// ReadContentHeader decodes the content of a header frame. The result keeps part of that slice.
func ReadContentHeader(payload []byte) (ContentHeader, error) {
	d := Decoder{rest: payload}
	d.Short() // the class, which is always basic
	d.Short() // the weight, which is always 0
	var h ContentHeader
	h.BodySize = d.LongLong()
	h.flags = d.Short()
	for _, property := range []uint16{flagContentType, flagContentEncoding} {
		if h.has(property) {
			value := d.ShortString()
			h.before = Fields(h.before).ShortString(value) // encodes it again
		}
	}
	if h.has(flagHeaders) {
		h.Headers = d.Table()
	}
	h.after = d.rest
	return h, d.Err()
}

func (h ContentHeader) has(property uint16) bool { return h.flags&property != 0 }

// Payload encodes h as the content of a header frame.
func (h ContentHeader) Payload() []byte {
	if len(h.Headers) > 0 {
		h.flags |= flagHeaders
	}
	const basicClassID, weight = 60, 0
	payload := Fields(nil).Short(basicClassID).Short(weight).LongLong(h.BodySize).Short(h.flags)
	payload = append(payload, h.before...)
	if h.has(flagHeaders) {
		payload = payload.Table(h.Headers)
	}
	return append(payload, h.after...)
}

// Names are the properties by which a person can find a message. One that is missing is empty.
type Names struct{ CorrelationID, MessageID, Type string }

// Names reads them. It leaves out those that a frame which is cut short does not have.
func (h ContentHeader) Names() (names Names) {
	d := Decoder{rest: h.after}
	text := func(property uint16) string {
		if !h.has(property) {
			return ""
		}
		return d.ShortString()
	}
	for _, property := range []uint16{flagDeliveryMode, flagPriority} {
		if h.has(property) {
			d.Octet()
		}
	}
	names.CorrelationID = text(flagCorrelationID)
	text(flagReplyTo)
	text(flagExpiration)
	names.MessageID = text(flagMessageID)
	if h.has(flagTimestamp) {
		d.LongLong()
	}
	names.Type = text(flagType)
	return names
}
