import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useApi } from "../shell/session.ts";
import { Code } from "../ui/code.tsx";
import { Empty, Loaded } from "../ui/feedback.tsx";
import { Disclosure, Search } from "../ui/fields.tsx";
import { words } from "../ui/format.ts";
import { useResource } from "../ui/hooks.ts";
import { Card, Page } from "../ui/layout.tsx";
import { type OpenApi, type Operation, objectsIn, resolve, type Schema, typeName } from "./openapi.ts";

type Route = Operation & { method: string; path: string };
const METHOD_TONES: Record<string, string> = { GET: "good", POST: "busy", PUT: "warn", DELETE: "bad" };

function routesOf(document: OpenApi, search: string): Route[] {
  const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
  );
  return routes.filter(({ method, path, summary }) =>
    `${method} ${path} ${summary}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
}

export function ReferencePage(): VNode {
  const api = useApi();
  const [search, setSearch] = useState("");
  const described = useResource((signal) => api.request<OpenApi>("GET", "/openapi.json", { signal }), []);
  return (
    <Page
      title="API reference"
      actions={
        <a class="button" href="/openapi.json">
          openapi.json
        </a>
      }
    >
      <div class="row wrap">
        <p class="muted">
          Send <code>Authorization: Bearer KEY</code>. Errors are problem documents with a stable <code>code</code>.
        </p>
        <Search label="Search routes" value={search} onChange={setSearch} />
      </div>
      <Loaded from={described}>
        {(document) => {
          const groups = [...Map.groupBy(routesOf(document, search), (route) => route.tags[0] ?? "")];
          if (groups.length === 0) return <Empty icon="search" title="No routes match" />;
          return groups.map(([tag, routes]) => (
            <Card key={tag} title={words(tag)} flush>
              <div class="list">
                {routes.map((route) => (
                  <Disclosure
                    key={route.method + route.path}
                    summary={
                      <>
                        <span class={`pill method ${METHOD_TONES[route.method]}`}>{route.method}</span>
                        <span class="mono strong clip">{route.path}</span>
                        <span class="grow clip muted wide-only">{route.summary}</span>
                      </>
                    }
                  >
                    <RouteDetail route={route} document={document} />
                  </Disclosure>
                ))}
              </div>
            </Card>
          ));
        }}
      </Loaded>
    </Page>
  );
}

function RouteDetail({ route, document }: { route: Route; document: OpenApi }): VNode {
  const scopes = route.security.flatMap((way) => way.key ?? []);
  const body = route.requestBody?.content["application/json"]?.schema;
  const curl = [
    `curl -X ${route.method} '${location.origin}${route.path}'`,
    scopes.length > 0 && '-H "authorization: Bearer $KEY"',
    body && "--json @body.json",
  ];
  return (
    <>
      <p>
        {route.summary}{" "}
        <span class="muted">{scopes.length > 0 ? `Scope: ${scopes.join(" or ")}.` : "Needs no key."}</span>
      </p>
      <Code value={curl.filter(Boolean).join(" ")} />
      {route.parameters.length > 0 && (
        <div class="schema">
          <h3>Parameters</h3>
          {route.parameters.map(({ name, in: place, required, description, schema }) => (
            <Field
              key={name}
              name={name}
              note={required ? `${place}, required` : place}
              schema={{ description, ...schema }}
              document={document}
            />
          ))}
        </div>
      )}
      {body && (
        <div class="schema">
          <h3>Body</h3>
          <Fields schema={body} document={document} />
        </div>
      )}
      <div class="schema">
        <h3>Responses</h3>
        {Object.entries(route.responses).map(([status, { description, content = {} }]) => (
          <Field
            key={status}
            name={status}
            note={Object.keys(content).join(", ")}
            schema={{ ...Object.values(content)[0]?.schema, description }}
            document={document}
            untyped
          />
        ))}
      </div>
    </>
  );
}

interface Described {
  schema: Schema;
  document: OpenApi;
}

function Fields({ schema, document }: Described): VNode {
  const fields = objectsIn(schema, document).flatMap(({ properties = {}, required = [] }, choice) =>
    Object.entries(properties).map(([name, inner]) => (
      <Field
        key={`${choice} ${name}`}
        name={name}
        note={required.includes(name) ? "required" : ""}
        schema={inner}
        document={document}
      />
    )),
  );
  return <>{fields}</>;
}

function Field({
  name,
  note,
  schema,
  document,
  untyped,
}: Described & { name: string; note: string; untyped?: boolean }): VNode {
  const { description, default: fallback } = resolve(schema, document);
  const line = (
    <span class="grow field">
      <span class="mono strong">{name}</span>
      {!untyped && (
        <span class="mono type">
          {typeName(schema)}
          {fallback !== undefined && ` = ${JSON.stringify(fallback)}`}
        </span>
      )}
      {note && <span class="tag">{note}</span>}
      <span class="muted">{description}</span>
    </span>
  );
  if (objectsIn(schema, document).length === 0) return <div class="leaf">{line}</div>;
  return (
    <Disclosure summary={line}>
      <div>
        <Fields schema={schema} document={document} />
      </div>
    </Disclosure>
  );
}
