CREATE TABLE public.item (
    id bigint NOT NULL,
    name text
);
CREATE TABLE public.jrn_table_state (
    task_name text NOT NULL COLLATE pg_catalog."C",
    server_name text NOT NULL COLLATE pg_catalog."C",
    table_id text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL
);
CREATE TABLE public.jrn_txn_state (
    task_name text NOT NULL COLLATE pg_catalog."C",
    server_name text NOT NULL COLLATE pg_catalog."C",
    checkpoint text NOT NULL,
    version text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL
);
CREATE TABLE public.sale (
    item text,
    note text
);
INSERT INTO public.item VALUES (1, 'unpulled');
INSERT INTO public.jrn_table_state VALUES ('default', 'default', '1-structure', 'V1 id=1 follows=%01sqlite%00main%00item%00%01%02%01id%00%03%81%01%08%00INTEGER%00%00%00%00%00%02name%00%06%08%00%00TEXT%00%00%00%00%00%01%00%01item_pkey%00%0B%01%00%28%22id%22%29%00%00%00 laid=%01sqlite%00public%00item%00%01%02%01id%00%03%81%01%08%00INTEGER%00%00%00%00%00%02name%00%06%08%00%00TEXT%00%00%00%00%00%01%00%01item_pkey%00%0B%01%00%28%22id%22%29%00%00%00');
INSERT INTO public.jrn_table_state VALUES ('default', 'default', '2-structure', 'V1 id=2 follows=%02sqlite%00main%00sale%00%01%02%01item%00%01%08%00%00%00%00%00%00%00%02note%00%01%08%00%00%00%00%00%00%00%00%00%00%00 laid=%02sqlite%00public%00sale%00%01%02%01item%00%01%08%00%00%00%00%00%00%00%02note%00%01%08%00%00%00%00%00%00%00%00%00%00%00');
INSERT INTO public.jrn_table_state VALUES ('default', 'default', '1', 'V1 id=1 table=item source_schema=main source_name=item schema=public name=item state=running structure=10328077126021194212 owned=yes made=yes apart=yes at=checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg loaded=2,1,3,4 load=1798237813652658 loaded_rows=1');
INSERT INTO public.jrn_table_state VALUES ('default', 'default', '2', 'V1 id=2 table=sale source_schema=main source_name=sale schema=public name=sale state=running structure=5481045818051872017 owned=yes made=yes apart=yes at=checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg loaded=2,1,3,4 load=1798237813652658 loaded_rows=3');
INSERT INTO public.jrn_txn_state VALUES ('default', 'default', 'checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg', '1403062769254899915', 'V1 name=default server=default target=postgres%3A%2F%2Fpostgres%40127.0.0.1%3A13396%2Ftarget instance=7675075224972930352 version=1403062769254899915 at=checkpoint:V1#6.ilMIx2a6glc7I0mr8cNxvtwQKNPCz1PuBl4o6rwwFbgIsJr6mvfesQYCAXB1bGwtMgAAQb6Stg selections=%252A');
INSERT INTO public.sale VALUES ('1', 'first');
INSERT INTO public.sale VALUES ('1', 'applied');
INSERT INTO public.sale VALUES ('1', 'journalled');
ALTER TABLE ONLY public.item
    ADD CONSTRAINT item_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.jrn_table_state
    ADD CONSTRAINT jrn_table_state_pkey PRIMARY KEY (task_name, server_name, table_id);
ALTER TABLE ONLY public.jrn_txn_state
    ADD CONSTRAINT jrn_txn_state_pkey PRIMARY KEY (task_name, server_name);
