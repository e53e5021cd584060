-- The loads, on the functions of a shape.
CREATE PROCEDURE bulk(changes bigint) LANGUAGE plpgsql AS $$
BEGIN
  FOR lo IN 1..changes BY 1000 LOOP PERFORM add_rows(lo, lo + 999); COMMIT; END LOOP;
END $$;

CREATE PROCEDURE oltp(changes bigint) LANGUAGE plpgsql AS $$
BEGIN
  FOR n IN 1..changes / 4 LOOP
    PERFORM add_rows(2 * n - 1, 2 * n), change_row(2 * (n / 2) + 1), remove_row(2 * n);
    COMMIT;
  END LOOP;
END $$;

CREATE PROCEDURE single(changes bigint) LANGUAGE plpgsql AS $$
BEGIN
  FOR n IN 1..changes LOOP PERFORM add_rows(n, n); COMMIT; END LOOP;
END $$;

CREATE PROCEDURE updates(changes bigint) LANGUAGE plpgsql AS $$
BEGIN
  FOR lo IN 1..changes / 10 BY 100 LOOP
    PERFORM add_rows(lo, lo + 99);
    COMMIT;
    FOR round IN 1..9 LOOP PERFORM change_row(n) FROM generate_series(lo, lo + 99) n; COMMIT; END LOOP;
  END LOOP;
END $$;

CREATE PROCEDURE huge(changes bigint) LANGUAGE plpgsql AS $$
BEGIN
  FOR lo IN 1..changes BY 1000 LOOP PERFORM add_rows(lo, lo + 999); END LOOP;
END $$;
