package io.walhouse.source.reader;

import io.walhouse.contract.DataType;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A replicated column.
 *
 * @param money whether its text is that of the type {@code money}, in the C locale
 * @param delimiter what stands between the elements of an array
 * @param mask the one that the settings put on it
 */
public record SourceColumn(
    String name,
    DataType type,
    boolean money,
    char delimiter,
    @Nullable UnaryOperator<String> mask) {}
