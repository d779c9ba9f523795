{{- if .HoldMerges}}
SYSTEM STOP MERGES;
{{end -}}
SYSTEM START LISTEN TCP;
{{- if .HTTP}}
SYSTEM START LISTEN HTTP;
{{- end}}
SELECT getServerPort('tcp_port'), {{if .HTTP}}getServerPort('http_port'){{else}}0{{end}}
INTO OUTFILE 'port' TRUNCATE FORMAT TSV;
