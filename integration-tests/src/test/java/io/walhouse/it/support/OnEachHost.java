package io.walhouse.it.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A test that takes the {@link HostKind} as its argument. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@MethodSource("io.walhouse.it.support.HostKind#selected")
public @interface OnEachHost {}
