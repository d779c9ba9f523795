package envelope

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	"google.golang.org/protobuf/proto"

	"backwake/parsers/jsonval"
)

// The first byte of a ResourceLogs in a LogsData, and the bytes of the length that
// the file exporter puts before each LogsData.
const resourceLogsTag, exporterPrefixBytes = 0x0a, 4

// maxResourceBytes bounds the records of one resource, which are decoded together.
const maxResourceBytes = 32 << 20

var errNotOTLP = errors.New("not OpenTelemetry's protobuf, or one resource's records are over 32 MiB")

// MayBeOTLP is a quick test of an input's first bytes.
func MayBeOTLP(head []byte) bool {
	const scopeLogsTag = 0x12
	if len(head) > exporterPrefixBytes && head[0] < resourceLogsTag {
		head = head[exporterPrefixBytes:]
	}
	return len(head) > 0 && head[0] == resourceLogsTag && bytes.IndexByte(head, scopeLogsTag) >= 0
}

// FromOTLP turns OpenTelemetry's LogsData from protobuf into JSON lines, one
// resource at a time. If the source holds something else, it is given back whole.
func FromOTLP(source *bufio.Reader) (content io.Reader, converted bool) {
	r := &otlpReader{source: source}
	if r.next() != nil || r.lines.Len() == 0 {
		return io.MultiReader(&r.raw, source), false
	}
	return r, true
}

type otlpReader struct {
	source *bufio.Reader
	// raw is what the last call of next took from the source.
	raw, lines bytes.Buffer
	json       jsonval.Writer
}

func (r *otlpReader) Read(buffer []byte) (int, error) {
	for r.lines.Len() == 0 {
		if err := r.next(); err != nil {
			return 0, err
		}
	}
	return r.lines.Read(buffer)
}

// next converts one ResourceLogs, into lines short enough to be parsed in parallel.
func (r *otlpReader) next() error {
	const recordsPerLine = 128
	r.raw.Reset()
	head, err := r.source.Peek(exporterPrefixBytes + 1 + binary.MaxVarintLen32)
	if len(head) == 0 {
		return err
	}
	start := 0
	if head[0] != resourceLogsTag {
		start = exporterPrefixBytes
	}
	if len(head) <= start || head[start] != resourceLogsTag {
		return errNotOTLP
	}
	length, width := binary.Uvarint(head[start+1:])
	if width <= 0 || length > maxResourceBytes {
		return errNotOTLP
	}
	start += 1 + width
	if _, err := io.CopyN(&r.raw, r.source, int64(start)+int64(length)); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	var resourceLogs logs.ResourceLogs
	if proto.Unmarshal(r.raw.Bytes()[start:], &resourceLogs) != nil {
		return errNotOTLP
	}
	for _, scopeLogs := range resourceLogs.GetScopeLogs() {
		for records := range slices.Chunk(scopeLogs.GetLogRecords(), recordsPerLine) {
			r.json.Reset()
			writeLogsData(&r.json, resourceLogs.GetResource().GetAttributes(), records)
			r.lines.Write(append(r.json.Bytes, '\n'))
		}
	}
	return nil
}

func writeLogsData(w *jsonval.Writer, resource []*common.KeyValue, records []*logs.LogRecord) {
	w.Raw(`{"resourceLogs":[{`)
	w.Object("resource", func() { writeKeyValues(w, "attributes", resource) })
	w.Raw(`"scopeLogs":[{"logRecords":[`)
	for _, record := range records {
		writeLogRecord(w, record)
	}
	w.Bytes = append(w.Bytes, "]}]}]}"...)
}

// writeLogRecord writes the fields that are read, several times faster than protojson.
func writeLogRecord(w *jsonval.Writer, record *logs.LogRecord) {
	w.Open('{')
	w.String("timeUnixNano", strconv.FormatUint(cmp.Or(record.GetTimeUnixNano(), record.GetObservedTimeUnixNano()), 10))
	w.String("severityText", record.GetSeverityText())
	w.Key("body")
	writeProtoValue(w, record.GetBody())
	writeKeyValues(w, "attributes", record.GetAttributes())
	w.Close('}')
}

func writeKeyValues(w *jsonval.Writer, key string, pairs []*common.KeyValue) {
	w.Key(key)
	w.Open('[')
	for _, pair := range pairs {
		w.Open('{')
		w.String("key", pair.GetKey())
		w.Key("value")
		writeProtoValue(w, pair.GetValue())
		w.Close('}')
	}
	w.Close(']')
}

func writeProtoValue(w *jsonval.Writer, value *common.AnyValue) {
	w.Open('{')
	switch value := value.GetValue().(type) {
	case *common.AnyValue_StringValue:
		w.Key("stringValue")
		w.Quote(value.StringValue)
	case *common.AnyValue_BoolValue:
		w.Key("boolValue")
		w.Raw(strconv.FormatBool(value.BoolValue))
	case *common.AnyValue_IntValue:
		w.String("intValue", strconv.FormatInt(value.IntValue, 10))
	case *common.AnyValue_DoubleValue:
		if !math.IsNaN(value.DoubleValue) && !math.IsInf(value.DoubleValue, 0) {
			w.Key("doubleValue")
			w.Raw(strconv.FormatFloat(value.DoubleValue, 'f', -1, 64))
		}
	case *common.AnyValue_BytesValue:
		w.String("bytesValue", base64.StdEncoding.EncodeToString(value.BytesValue))
	case *common.AnyValue_KvlistValue:
		w.Object("kvlistValue", func() { writeKeyValues(w, "values", value.KvlistValue.GetValues()) })
	case *common.AnyValue_ArrayValue:
		w.Object("arrayValue", func() {
			w.Key("values")
			w.Open('[')
			for _, item := range value.ArrayValue.GetValues() {
				writeProtoValue(w, item)
			}
			w.Close(']')
		})
	}
	w.Close('}')
}
