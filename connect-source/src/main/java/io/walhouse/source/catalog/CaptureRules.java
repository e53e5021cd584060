package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.config.TableErrors;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What the user's settings and mapper ask of the source. */
public interface CaptureRules {

  String publication();

  /** Whether Walhouse may create and alter the publication. */
  boolean managesPublication();

  /** What one table's trouble does to the others. */
  TableErrors tableErrors();

  /** Whether the user named this table, so that it must be replicated. */
  boolean names(TableName table);

  /**
   * Whether the tables that are not named are wanted too, as far as they are published or can be.
   */
  boolean takesOtherTables();

  boolean wants(TableName table);

  /** Throws if the mapper names a table that is not among these. */
  void check(Collection<TableName> tables);

  /** Why a history of this shape could not be exact. Throws if the mapper cannot map it at all. */
  Optional<ActionableException> historyProblem(Shape shape);

  /** Whether an entry that keeps history reads this column. */
  boolean keepsHistory(TableName table, String column);

  /** Why a destination of the table needs its existing rows, if one does. */
  Optional<ActionableException> problemWithoutBackfill(Shape shape);

  /** Changes when the mapper would give the table's rows another content or destination. */
  String mapping(TableName table);

  List<String> destinations(TableName table);

  /** Whether the table's destinations would stay the same under another name. */
  boolean namesDestinations(TableName table);

  boolean sharesDestination(TableName table);

  /** Whether the mapper may pass this column's values on. */
  boolean reads(TableName table, String column);

  /** Whether a destination shows the column's values, as far as the mapper decides that. */
  boolean shows(Shape shape, TableName table, String column);

  /** Whether the exclude list names the column. */
  boolean hides(TableName table, String column);

  /** A renamed table is subject to the column rules of both of its names. */
  boolean excludes(List<TableName> names, String column);

  @Nullable UnaryOperator<String> mask(TableName table, String column, int length);

  /** Changes when any column filter or mask does. */
  String columnRules();

  TableOrigin origin(TableName table, long oid, @Nullable TableName alias);

  String topic(TableName table);
}
