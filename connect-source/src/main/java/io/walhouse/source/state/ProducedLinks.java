package io.walhouse.source.state;

import io.walhouse.contract.envelope.RecordLink;
import java.util.List;
import java.util.Map;

/**
 * What a source in a worker has put into Kafka up to a {@link SourceOffset}.
 *
 * @param run identifies the run of the task that stored it
 * @param last the position of each table's last record, by OID
 * @param topics the names that tables have taken as Debezium gives them, also of the latest that
 *     are gone
 */
public record ProducedLinks(long run, Map<Long, RecordLink.Position> last, List<String> topics) {}
