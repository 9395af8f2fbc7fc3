openapi: 3.0.3
info: {title: Yarn store, version: 2026-01-01}
servers:
  - url: /{version}
    variables:
      version: {default: v1}
security:
  - key: []
paths:
  /yarns:
    get:
      operationId: listYarns
      summary: List the yarns (纱线).
      parameters:
        - {name: colour, in: query, schema: {type: array, items: {type: string}}}
        - {name: sizes, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: country, in: query, schema: {type: string, enum: [no, se]}}
        - {name: X-Trace, in: header, schema: {type: string}}
      responses:
        200: {description: The yarns}
  /yarns/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    put:
      operationId: saveYarn
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Yarn"
                - {required: [grams], properties: {grams: {type: number}}}
    delete: {}
  /photos:
    post:
      requestBody:
        content:
          image/png: {}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string}}
  schemas:
    Yarn:
      type: object
      required: [name, made]
      properties:
        id: {type: integer}
        name: {type: string}
        made: {type: string, readOnly: true}
        plies: {type: array, items: {$ref: "#/components/schemas/Yarn"}}
