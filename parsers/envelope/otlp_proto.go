package envelope

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	"google.golang.org/protobuf/proto"

	"backwake/parsers/jsonval"
)

// OTLPToJSON turns OpenTelemetry's LogsData from protobuf into JSON lines,
// short enough to be parsed in parallel. It reports false for anything else.
func OTLPToJSON(message []byte) ([]byte, bool) {
	const resourceLogsTag, recordsPerLine = 0x0a, 128
	var data logs.LogsData
	if len(message) == 0 || message[0] != resourceLogsTag || proto.Unmarshal(message, &data) != nil {
		return nil, false
	}
	lines := make([]byte, 0, 2*len(message))
	var w jsonval.Writer
	for _, resourceLogs := range data.GetResourceLogs() {
		for _, scopeLogs := range resourceLogs.GetScopeLogs() {
			for records := range slices.Chunk(scopeLogs.GetLogRecords(), recordsPerLine) {
				w.Reset()
				writeLogsData(&w, resourceLogs.GetResource().GetAttributes(), records)
				lines = append(append(lines, w.Bytes...), '\n')
			}
		}
	}
	return lines, len(lines) > 0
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
	w.String("timeUnixNano", strconv.FormatUint(record.GetTimeUnixNano(), 10))
	w.String("observedTimeUnixNano", strconv.FormatUint(record.GetObservedTimeUnixNano(), 10))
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
