package io.walhouse.source.api;

import io.walhouse.contract.TableName;
import java.util.List;
import java.util.Map;

/**
 * A replicated table.
 *
 * @param firstName the name by which the settings know it, which outlasts a rename
 * @param key the names of its key columns
 * @param hidesKey whether part of the key is masked or excluded
 * @param rulesDigest differs between two settings that map, mask or filter its columns differently
 */
public record TableReport(
    long oid,
    TableName name,
    TableName firstName,
    List<String> key,
    boolean hidesKey,
    String rulesDigest,
    Map<String, Integer> formerNames) {}
