# Apache Kafka for tests and trials: one KRaft node on loopback. Needs Java and Maven.

KAFKA_PORT ?= 9092

.PHONY: kafka-up kafka-down kafka-jars test-kafka bench-stream

KAFKA_JARS := $(CURDIR)/.cache/kafka/jars
BROKER := KAFKA_JARS='$(KAFKA_JARS)' deploy/kafka/broker.sh

kafka-jars: .cache/kafka/fetched

.cache/kafka/fetched: deploy/kafka/pom.xml
	rm -rf '$(KAFKA_JARS)'
	mvn -q -B -f $< dependency:copy-dependencies -DoutputDirectory='$(KAFKA_JARS)'
	touch $@

# Start a broker on KAFKA_PORT that creates topics on first write. One that was
# killed starts again with its messages.
kafka-up: kafka-jars
	@$(BROKER) start .cache/kafka/$(KAFKA_PORT) $(KAFKA_PORT)

# Stop it, and delete its messages.
kafka-down:
	@$(BROKER) stop .cache/kafka/$(KAFKA_PORT)

# Run the Kafka suite on a broker of its own. ARGS may add flags, such as -faults 50.
test-kafka: kafka-jars
	KAFKA_JARS='$(KAFKA_JARS)' go test -count=1 -timeout 30m -parallel 4 ./internal/service $(ARGS)

# Measure the service's rate, latency and memory. It leaves 2 GB in the broker.
bench-stream: build kafka-up
	go run ./internal/bench -brokers 127.0.0.1:$(KAFKA_PORT) -only stream-rate,stream-latency,stream-memory
