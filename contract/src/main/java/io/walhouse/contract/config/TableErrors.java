package io.walhouse.contract.config;

import java.util.Locale;
import org.apache.kafka.common.config.ConfigDef;

/** The setting, on both connectors, that says what one table's trouble does to the others. */
public enum TableErrors {
  /** Only that table stops. */
  HOLD,
  /** The task fails. */
  FAIL;

  public static final String KEY = "table.errors";

  public static void define(SettingGroup group) {
    group.add(
        KEY,
        ConfigDef.Type.STRING,
        "hold",
        ConfigDef.CaseInsensitiveValidString.in("hold", "fail"),
        "What a problem with one table does. With hold, only that table stops, and it resumes once the cause is gone. With fail, the task fails.");
  }

  public static TableErrors of(String setting) {
    return valueOf(setting.toUpperCase(Locale.ROOT));
  }
}
