package io.walhouse.source.api;

import java.util.List;

/**
 * A publication whose pipeline is being removed.
 *
 * @param ours whether Walhouse created it
 * @param owned whether the source's user may drop it
 * @param possibleReaders the other slots of the database that may depend on it
 * @param dropStatement the SQL that drops it
 */
public record PublicationReport(
    boolean ours, boolean owned, List<String> possibleReaders, String dropStatement) {}
